"""What keeps a transformers model from loading, told from its config.json alone."""

from collections.abc import Collection
from dataclasses import dataclass

from tellwhy.models.spec import Backend, how_to_install
from tellwhy.models.weights.architectures import Config, why_not_runnable
from tellwhy.models.weights.quantisation import quantisation_of


@dataclass(frozen=True)
class Obstacle:
    """`reason` follows the model's name. Installing `packages`, if there are any, removes it."""

    reason: str
    packages: tuple[str, ...] = ()


def obstacle_to(config: Config, files: Collection[str], backend: Backend) -> Obstacle | None:
    """`files` are the names of those beside config.json."""
    if reason := why_not_runnable(config, backend):
        return Obstacle(reason)
    quantisation = quantisation_of(config, files)
    if quantisation is None:
        return None
    start = f"is quantised with {quantisation.method}"
    if not quantisation.is_loadable:
        server = "LM Studio or mlx_lm.server" if quantisation.method == "MLX" else "a server"
        return Obstacle(
            f"{start}, which Tellwhy cannot load. Use its unquantised weights or a GGUF file of "
            f"it, or run it in {server} and write http://host:port/v1#model."
        )
    if missing := quantisation.missing_packages():
        needed = " and ".join(missing)
        return Obstacle(f"{start}, which needs {needed}. {how_to_install(missing)}", tuple(missing))
    return None
