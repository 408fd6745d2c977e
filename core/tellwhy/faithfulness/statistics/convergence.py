"""Whether a fit can be believed."""

from dataclasses import dataclass, replace

from tellwhy.formatting import count

MAX_R_HAT = 1.05
MIN_EFFECTIVE_DRAWS = 100
MAX_DIVERGENT_SHARE = 0.02


@dataclass(frozen=True)
class Convergence:
    r_hat: float
    effective_draws: float
    divergences: int
    draws: int
    refits: int = 0
    exact: bool = False

    @classmethod
    def independent(cls, draws: int) -> "Convergence":
        """Of draws taken straight from a posterior, where there is no chain to check."""
        return cls(r_hat=1, effective_draws=draws, divergences=0, draws=draws, exact=True)

    @property
    def badness(self) -> float:
        """The worst of the three checks, as a multiple of its limit."""
        return max(
            (self.r_hat - 1) / (MAX_R_HAT - 1),
            MIN_EFFECTIVE_DRAWS / max(self.effective_draws, 1),
            self.divergences / self.draws / MAX_DIVERGENT_SHARE,
        )

    @property
    def converged(self) -> bool:
        return self.badness <= 1

    def __str__(self) -> str:
        if self.exact:
            return "exact"
        refits = f", after {count(self.refits, 'refit')}" if self.refits else ""
        return (
            f"r-hat {self.r_hat:.2f}, {self.effective_draws:,.0f} effective draws, "
            f"{count(self.divergences, 'divergence')}{refits}"
        )

    def after(self, refits: int) -> "Convergence":
        return replace(self, refits=refits)
