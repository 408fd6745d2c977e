"""A flag for each declared setting."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

import click

from tellwhy.cli.common import PATH
from tellwhy.settings.declaring import BaseSettings, flag

Command = TypeVar("Command", bound=Callable[..., Any])


def setting_options(
    settings: type[BaseSettings], only: Mapping[str, str] | None = None
) -> Callable[[Command], Command]:
    """A flag that is not given is None, so that a stored or inherited value can stand.

    `only` limits the flags to some settings, each with the help that it has in this command.
    """
    helps = only or {
        name: _help(settings, name) for name, setting in settings.declared().items() if setting.help
    }

    def add(command: Command) -> Command:
        for name in reversed(list(helps)):
            command = _option(settings, name, helps[name])(command)
        return command

    return add


def _help(settings: type[BaseSettings], name: str) -> str:
    setting, default = settings.declared()[name], settings.model_fields[name].default
    is_telling = type(default) in (int, float, str) and default != ""
    if setting.default_text or is_telling:
        return f"{setting.help}  [default: {setting.default_text or default}]"
    return str(setting.help)


def _option(settings: type[BaseSettings], name: str, help: str) -> Callable[[Command], Command]:
    setting, kind = settings.declared()[name], settings.model_fields[name].annotation
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    names, own = flag(name), dict[str, Any](metavar=setting.metavar)
    if kind is bool:
        own = {"is_flag": True, "default": None}
        if setting.default_text:
            names += f"/{flag(f'no_{name}')}"
    elif setting.metavar == "FILE":
        own["type"] = PATH
    elif get_origin(kind) is Literal:
        own["type"] = click.Choice(get_args(kind))
    elif get_origin(kind) is tuple:
        own |= {"multiple": True, "callback": lambda _context, _option, values: values or None}
    elif kind is int:
        own = {"type": int, "metavar": setting.metavar or "N"}
    else:
        own["type"] = kind
    return click.option(names, help=help, **own)
