"""The figures of a report. Each is one sheet of panels, drawn only when the runs allow it."""

from pml_bench.report.analysis import Analysis
from pml_bench.report.plots.canvas import Plot, house_style
from pml_bench.report.plots.curves import noise_plot, sweep_plot, time_plot
from pml_bench.report.plots.ranks import rank_plot

PLOT_NAMES = ("noise", "sweep", "critical-difference", "time")


def draw_plots(analyses: list[Analysis]) -> list[Plot]:
    """Draw every figure that these metrics of one study allow."""
    scored = [a for a in analyses if (a.study.means(a.metric) >= 0).any()]
    if not scored:
        return []
    with house_style():
        plots = [draw(scored) for draw in (noise_plot, sweep_plot, rank_plot, time_plot)]
    return [plot for plot in plots if plot]
