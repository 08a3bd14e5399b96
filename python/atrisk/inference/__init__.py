"""Cox regression and the log-rank test."""

from atrisk.inference.analyses import cox, logrank
from atrisk.inference.cox_model import CoxModel
from atrisk.inference.log_rank import LogRank

__all__ = ["CoxModel", "LogRank", "cox", "logrank"]
