"""What a study is, what it declares, which model holds its features, and which columns are features."""

from collections.abc import Iterable, Mapping
from typing import Any

from atrisk.errors import AtriskError
from atrisk.warehouse import Warehouse
from atrisk.warehouse._graph import Graph, Node


def spell_columns(warehouse: Warehouse) -> list[str]:
    return warehouse.host.render("_spell_column_names")


def missing_spell_columns(warehouse: Warehouse, columns: Iterable[str]) -> list[str]:
    """A study is a relation that lacks none."""
    return sorted(set(spell_columns(warehouse)) - set(columns))


def is_study(warehouse: Warehouse, name: str) -> bool:
    return not missing_spell_columns(warehouse, warehouse.model_columns(name))


def feature_columns(warehouse: Warehouse, columns: Iterable[str]) -> list[str]:
    """The rule is in SQL, because the dbt test needs it too."""
    return warehouse.host.render("_feature_columns", list(columns))


def reserved_columns(warehouse: Warehouse, columns: list[str], is_study: bool) -> list[str]:
    """Columns that look meant as features, but have a name that no feature may have."""
    labels, standard = warehouse.host.render("_label_column_names"), spell_columns(warehouse)
    names = [] if "label_status" in columns else labels
    if not is_study and missing_spell_columns(warehouse, columns):
        names = names + [name for name in standard if not name.endswith(("_id", "_at", "as_of"))]
    return [name for name in columns if name in names]


def declared(graph: Graph, name: str) -> dict[str, Any]:
    """A model's `meta.atrisk`. For one key, the SQL file wins over YAML, and that over dbt_project.yml."""
    merged: dict[str, Any] = {}
    for declaration in graph[name].declarations if name in graph else ():
        if not isinstance(declaration, Mapping | None):
            raise AtriskError(f"`meta.atrisk` of {name} is {declaration!r}. Give a mapping: {{horizon: 12}}.")
        merged |= declaration or {}
    if "accept" in merged:
        raise AtriskError(
            f"In the meta of {name}, move `accept` out of `atrisk`, and call it `atrisk_accept`."
        )
    return merged


def accepted(graph: Graph, name: str) -> Any:
    """Its own key, since a dbt test sees only one of the places that hold `meta.atrisk`."""
    return (graph[name].meta.get("atrisk_accept") if name in graph else None) or {}


def makes_spells(macro: str) -> bool:
    return macro.startswith("spells") or macro in ("landmarks", "rewind", "episodes")


def _calls_spells(node: Node) -> bool:
    return any(map(makes_spells, node.macros))


def studies(warehouse: Warehouse) -> list[str]:
    """The studies that the project makes or uses as such. A mere filter of one is found only by name."""
    graph = warehouse.graph
    featured = {parent for node in graph.models if "features_as_of" in node.macros for parent in node.parents}

    def is_candidate(node: Node) -> bool:
        in_use = node.declarations or node.id in featured or f"{node.name}_features" in graph
        return _calls_spells(node) or bool(in_use and any(map(_calls_spells, graph.ancestors(node))))

    return [node.name for node in graph.models if is_candidate(node) and is_study(warehouse, node.name)]


def feature_builders(warehouse: Warehouse, study: str) -> list[str]:
    """The models that call `features_as_of` on the study's spells, however deeply the call is wrapped."""
    graph = warehouse.graph
    own = graph[study]

    def builds_features(node: Node) -> bool:
        if "features_as_of" not in node.macros or node is own:
            return False
        read = graph.ancestors(node, stop_at=lambda parent: parent is own or _calls_spells(parent))
        if own not in read:
            return False
        # A model that reads both a study and its landmarks has a row for each landmark.
        later = [other for other in read if _calls_spells(other) and own in graph.ancestors(other)]
        if any(is_study(warehouse, other.name) for other in later):
            return False
        if _calls_spells(node):
            # The graph cannot tell: a macro may call `landmarks` in one branch and not in another.
            return _share_held(warehouse, own, node) != 0
        # A filter of the study in between makes another study.
        between = [parent for parent in graph.parents(node) if own in graph.ancestors(parent)]
        return own.id in node.parents or any(
            _share_held(warehouse, own, each) in (1, None) for each in between
        )

    return [node.name for node in graph.models if builds_features(node)]


def _share_held(warehouse: Warehouse, study: Node, node: Node) -> float | None:
    """The share of the study's usable spells that a model has rows for. None if it is not built."""
    relation = warehouse.relation(node.name)
    if not warehouse.exists(relation):
        return None
    if "spell_id" not in warehouse.schema_of(relation).names:
        return 0
    key = warehouse.sql("_as_text", "spell_id")
    counts = warehouse.arrow(
        "select count(*) as n, count(held.id) as n_held"
        f" from (select {key} as id from {warehouse.relation(study.name)} where excluded is null) as usable"
        f" left join (select distinct {key} as id from {relation}) as held on usable.id = held.id"
    ).to_pylist()[0]
    return counts["n_held"] / max(counts["n"], 1)


def feature_model(warehouse: Warehouse, study: str) -> str | None:
    """The one that the study declares, or `<study>_features`, or the only one that builds its features."""
    if named := _named_feature_model(warehouse.graph, study):
        return named
    builders = feature_builders(warehouse, study)
    if len(builders) > 1:
        raise AtriskError(
            f"{study} has several feature models: {', '.join(builders)}. Declare one as `features` in the "
            "study's `meta.atrisk`, or pass it with --features, or as `features=` in Python."
        )
    return next(iter(builders), None)


def feature_models(warehouse: Warehouse, study: str) -> list[str]:
    """All that a check of the study must cover."""
    named = _named_feature_model(warehouse.graph, study)
    found = dict.fromkeys([*([named] if named else []), *feature_builders(warehouse, study)])
    return [name for name in found if name == named or "spell_id" in warehouse.model_columns(name)]


def _named_feature_model(graph: Graph, study: str) -> str | None:
    named = declared(graph, study).get("features")
    if named is not None and (not isinstance(named, str) or named not in graph):
        raise AtriskError(
            f"{study} declares the feature model {named!r}, and the project has no model of that name. "
            "Correct `features` in its `meta.atrisk`."
        )
    conventional = companion_name(study, "features")
    return named or (conventional if conventional in graph else None)


def companion_name(study: str, role: str) -> str:
    """`churn_scores`, or for an earlier version of a model `churn_v1_scores`."""
    return f"{study.replace('.', '_')}_{role}"
