"""Cox regression and the log-rank test."""

from atrisk._inference.analyses import cox, logrank
from atrisk._inference.cox_model import CoxModel
from atrisk._inference.log_rank import LogRank

__all__ = ["CoxModel", "LogRank", "cox", "logrank"]
