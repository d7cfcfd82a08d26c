import pytest


@pytest.fixture
def graph(tmp_path):
    from nodes_harness import Graph

    with Graph(tmp_path) as graph:
        yield graph
