"""Families of practical black-box problems: one half to tune on, and one half to judge by.

Each family makes a task from a seed. Its docstring says how the target is set, which is never by a
search of edakit's.
"""

from collections.abc import Callable

from practical_problems import bits, labels, mixed, orders, reals
from practical_problems.task import Task

TUNING: dict[str, Callable[[int], Task]] = {
    "exponential fit": reals.exponential_fit,
    "PID control": reals.pid_control,
    "Weber location": reals.weber_location,
    "least-absolute-deviation regression": reals.lad_regression,
    "Lennard-Jones cluster": reals.lennard_jones,
    "uncapacitated facility location": bits.facility_location,
    "set cover with penalty": bits.set_cover,
    "graph bisection": bits.graph_bisection,
    "load balancing": labels.load_balancing,
    "job shop": orders.job_shop,
    "weighted tardiness": orders.weighted_tardiness,
    "order with speeds": mixed.order_with_speeds,
}
HELD_OUT: dict[str, Callable[[int], Task]] = {
    "Gaussian peaks fit": reals.gaussian_peaks,
    "Lotka-Volterra fit": reals.lotka_volterra,
    "pendulum control": reals.pendulum_control,
    "minimax FIR filter": reals.minimax_filter,
    "Thomson problem": reals.thomson,
    "Hill dose-response fit": reals.hill_fit,
    "feature selection by BIC": bits.feature_selection,
    "sensor placement": bits.sensor_placement,
    "timetabling": labels.timetabling,
    "clustering": labels.clustering,
    "vehicle routing as a giant tour": orders.vehicle_routing,
    "linear arrangement": orders.linear_arrangement,
    "unit commitment": mixed.unit_commitment,
}
