"""Prints, as JSON, what the install that runs it offers: `python describe.py cli|library`."""

import ast
import inspect
import json
import sys
import textwrap
import typing
from importlib import import_module

import attrs
import click

MODULES = ("autodev", "autodev.sim", "actors", "actors.testing")
SPECIAL_METHODS = ("__aenter__", "__aexit__", "__call__")
# Users get these from the library, and never construct them.
HANDED_OUT = ("AutoDev", "Run", "Ref", "Mailbox", "Handle")


def commands(command, path):
    yield (
        path,
        {
            "options": {
                flag: parameter(it)
                for it in command.params
                if isinstance(it, click.Option)
                for flag in (*it.opts, *it.secondary_opts)
            },
            "arguments": [parameter(it) for it in command.params if isinstance(it, click.Argument)],
            "runsAlone": getattr(command, "invoke_without_command", True),
        },
    )
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), f"{path} {name}")


def parameter(it):
    facts = it.to_info_dict()
    kept = {key: facts.get(key) for key in ("nargs", "multiple", "is_flag", "required")}
    return kept | {"type": it.type.name, "choices": list(getattr(it.type, "choices", ()))}


def is_ours(kind):
    return isinstance(kind, type) and kind.__module__.split(".")[0] in ("autodev", "actors")


class Library:
    """Each class is described once, under a key that means nothing outside this description."""

    def __init__(self):
        self.classes, self.names = {}, {}
        exported = {}
        for module in map(import_module, MODULES):
            own = [
                name
                for name, it in vars(module).items()
                if getattr(it, "__module__", None) == module.__name__ and not name.startswith("_")
            ]
            exported |= {(module, name): getattr(module, name) for name in {*module.__all__, *own}}
        self.exported = {it: name for (_, name), it in exported.items() if is_ours(it)}
        for (module, name), it in exported.items():
            described = self.function(it) if inspect.isfunction(it) else {"type": self.type(it)}
            self.names[f"{module.__name__}.{name}"] = described

    def type(self, hint):
        """The classes of ours, the literal values and the other types that a hint mentions."""
        found = {"classes": [], "values": [], "others": []}
        pending = [hint]
        while pending:
            part = pending.pop()
            origin = typing.get_origin(part) or part
            if origin is typing.Literal:
                found["values"] += typing.get_args(part)
                continue
            if is_ours(origin):
                found["classes"].append(self.cls(origin))
            elif origin in (str, bytes, bool, int, float):
                found["others"].append(origin.__name__)
            pending += part if isinstance(part, list) else typing.get_args(part)
        return found

    def cls(self, kind):
        key = f"{kind.__module__}.{kind.__qualname__}"
        if key not in self.classes:
            self.classes[key] = described = {}
            bases = [it for it in kind.__mro__[1:] if it in self.exported or not is_ours(it)]
            described |= {
                "bases": [self.exported.get(it, it.__name__) for it in bases],
                "abstract": sorted(getattr(kind, "__abstractmethods__", ())),
                "members": dict(self.members(kind)),
            }
        return key

    def members(self, kind):
        exported = self.exported.get(kind)
        if exported and exported not in HANDED_OUT and inspect.isfunction(kind.__init__):
            yield "__init__", self.function(kind.__init__, with_types=False)
        for owner in filter(is_ours, reversed(kind.__mro__)):
            declared = dict.fromkeys(vars(owner), typing.Any) | assigned(owner) | hints(owner)
            for name, hint in declared.items():
                if name.startswith("_") and name not in SPECIAL_METHODS:
                    continue
                it = vars(owner).get(name)
                it = getattr(it, "__func__", it)
                if inspect.isfunction(it):
                    yield name, self.function(it)
                else:
                    hint = hints(it.fget).get("return") if isinstance(it, property) else hint
                    yield name, {"type": self.type(hint)}

    def function(self, function, with_types=True):
        types = hints(function) if with_types else {}
        return {
            "async": inspect.iscoroutinefunction(function),
            "type": self.type(types.get("return")),
            "parameters": [
                {
                    "name": it.name,
                    "kind": it.kind.name,
                    "default": None if it.default is it.empty else default(it.default),
                    "type": self.type(types.get(it.name)),
                }
                for it in inspect.signature(function).parameters.values()
            ],
        }


def default(value):
    return repr(value) if isinstance(value, str | int | float | None) else "an object"


def hints(it):
    """A name that is imported only for type checking is looked up among all our classes."""
    if isinstance(it, type):
        annotations = inspect.get_annotations(it)
    else:
        it = inspect.unwrap(it)
        annotations = it.__annotations__
    modules = [m for name, m in sys.modules.items() if name.startswith(("autodev", "actors"))]
    names = {name: v for module in modules for name, v in vars(module).items() if is_ours(v)}
    public = type("Public", (), {"__annotations__": annotations})
    return typing.get_type_hints(public, {}, names | vars(sys.modules[it.__module__]))


def assigned(kind):
    """The attributes that a hand-written `__init__` sets, with their types where it shows them."""
    init = vars(kind).get("__init__")
    if attrs.has(kind) or not inspect.isfunction(init) or init.__module__ != kind.__module__:
        return {}
    found = {}
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(init)))):
        match node:
            case (
                ast.Assign(targets=[ast.Attribute(ast.Name("self"), name), *_], value=value)
                | ast.AnnAssign(target=ast.Attribute(ast.Name("self"), name), value=value)
            ):
                match value:
                    case ast.Name(argument):
                        found[name] = hints(init).get(argument)
                    case ast.Call(ast.Name(maker)):
                        found[name] = init.__globals__.get(maker)
                    case _:
                        found[name] = None
    return found


if __name__ == "__main__":
    if sys.argv[1] == "cli":
        print(json.dumps(dict(commands(import_module("autodev.cli").main, "autodev"))))
    else:
        library = Library()
        print(json.dumps({"names": library.names, "classes": library.classes}))
