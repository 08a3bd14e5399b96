"""A bad argument fails while compiling, and names the macro, the cause and the remedy."""

import pytest

from atrisk import AtriskError

SPELLS = {"subjects": "people", "id": "id", "origin": "joined", "event": "left_on", "as_of": "2024-12-31"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"as_off": "2024-12-31"}, "no argument `as_off`. Use one of: subjects, id"),
        ({"as_of": None}, "`as_of` is missing. Pass a real ISO date"),
        ({"as_of": "2023-02-29"}, "`as_of` cannot be '2023-02-29'"),
        ({"as_of": "12/31/2024"}, "`as_of` cannot be '12/31/2024'"),
        ({"as_of": 2024 - 12 - 31}, "`as_of` cannot be 1981"),
        ({"unit": "months"}, "Pass one of: hour, day, week, month, year"),
        ({"timezone": "Mars/Olympus"}, "Pass a time zone's name"),
        ({"keep": "plan"}, "Pass a list of columns"),
        ({"keep": ["age / 10"]}, "name an expression with `as`"),
        ({"keep": ["duration"]}, "already has a column `duration`"),
        ({"competing": ["died"]}, "`competing` cannot be"),
        ({"same_day": True}, "Pass one of: keep, exclude"),
    ],
)
def test_spells(warehouse, change, message):
    with pytest.raises(AtriskError, match=f"atrisk.spells: .*{message}"):
        warehouse.sql("spells", **SPELLS | change)


@pytest.mark.parametrize("horizon", [0, -1, "12", [], [3, None], True, float("nan"), list(range(1, 1002))])
def test_horizon(warehouse, horizon):
    with pytest.raises(AtriskError, match=r"atrisk\.labels: `horizon` cannot be"):
        warehouse.sql("labels", "spells", horizon)


def public_macros(warehouse):
    macros = warehouse.project._manifest.macros.values()
    own = [macro for macro in macros if macro.package_name == "atrisk" and "__" not in macro.name]
    return [macro for macro in own if not macro.name.startswith(("_", "test_"))]


def test_every_public_macro_refuses_an_unknown_argument(warehouse):
    for macro in public_macros(warehouse):
        with pytest.raises(AtriskError, match=f"atrisk.{macro.name}: there is no argument `colour`"):
            warehouse.sql(macro.name, colour="red")


def test_every_public_macro_and_argument_is_in_dbt_docs(warehouse):
    for macro in public_macros(warehouse):
        parameters = warehouse.project._macros[macro.name].get_macro().arguments
        assert macro.description, macro.name
        assert [argument.name for argument in macro.arguments if argument.description] == list(parameters), (
            macro.name
        )
