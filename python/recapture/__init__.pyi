from . import plots as plots, reference as reference
from ._base.table import Table as Table
from ._collation.collate import Collation as Collation, collate as collate
from ._crosscheck import CrossCheck as CrossCheck, crosscheck as crosscheck
from ._inference.decide import Decision as Decision, decide as decide
from ._inference.diagnostics import Diagnostic as Diagnostic
from ._inference.estimate import estimate as estimate, profile_likelihood as profile_likelihood
from ._inference.forecast import (
    Forecast as Forecast,
    forecast as forecast,
    reviewers_needed as reviewers_needed,
)
from ._inference.models import compare_models as compare_models
from ._inference.posterior import Posterior as Posterior
from ._inference.rarefy import rarefy as rarefy
from ._inference.result import Estimate as Estimate, Interval as Interval
from ._learning.learn import backtest as backtest, learn as learn
from ._model.counts import Counts as Counts
from ._model.declarations import STATUSES as STATUSES
from ._model.grid import grid as grid
from ._model.methods import METHODS as METHODS, Method as Method
from ._model.outside import EstimatorError as EstimatorError
from ._model.prior import Prior as Prior
from ._model.review import Review as Review
from ._model.rounds import Rounds as Rounds
from ._model.scenario import Beta as Beta, LogitNormal as LogitNormal, Scenario as Scenario
from ._planning.plan import plan as plan
from ._reporting.combined import (
    CombinedReport as CombinedReport,
    report_together as report_together,
)
from ._reporting.report import Report as Report, report as report
from ._simulation.replicates import Replicates as Replicates, simulate as simulate
from ._simulation.study import Study as Study
from ._simulation.sweep import sweep as sweep
from ._version import __version__ as __version__
from .evaluation import (
    Evaluation as Evaluation,
    ExtremeFilter as ExtremeFilter,
    PercentageFilter as PercentageFilter,
    evaluate as evaluate,
)
from .readers import (
    Reading as Reading,
    ReadingWarning as ReadingWarning,
    read as read,
    read_all as read_all,
)
