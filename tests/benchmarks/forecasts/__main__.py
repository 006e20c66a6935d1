import click

from tests.benchmarks.forecasts import labels, links, scale

click.Group(commands=[links.links, labels.labels, scale.scale])()
