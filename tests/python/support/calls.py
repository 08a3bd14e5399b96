"""A model for every public macro, on four customers."""

CUSTOMERS = """id,joined,churned,plan,risk
1,2023-01-15,2023-03-01,pro,0.9
2,2023-01-15,,basic,0.2
3,2024-10-01,2024-11-20,pro,0.5
4,2024-10-01,,basic,0.1
"""
STUDY, PEOPLE, SCORED = "ref('churn')", "ref('customers')", "ref('churn'), ref('predictions')"
SOURCES = (
    f"atrisk.event_features({PEOPLE}, 'own', 'id', 'joined', ['30 days', 'all'], sum=['risk'], "
    f"last=['plan']), atrisk.snapshot_features({PEOPLE}, 'then', 'id', ['plan'], 'joined', 'churned')"
)
CALLS = {
    "churn": f"spells({PEOPLE}, 'id', 'joined', 'churned', '2024-12-31', 'month', keep=['plan', 'risk'])",
    "durations": f"spells_from_durations({PEOPLE}, 'id', 'id', 'churned is not null')",
    "events": f"spells_from_events({PEOPLE}, {PEOPLE}, 'id', 'plan', 'joined', 'churned', '2024-12-31')",
    "activity": f"spells_from_activity({PEOPLE}, 'plan', 'joined', '90 days', '2024-12-31')",
    "covered": f"spells_from_periods({PEOPLE}, 'plan', 'joined', 'churned', '2024-12-31',"
    " competing={'a': 'risk > 1'})",
    "observed": f"spells_from_panel({PEOPLE}, 'plan', 'joined', 'risk > 0.6', '2024-12-31', cure_after=1)",
    "pieces": f"episodes({STUDY}, '6 months', {PEOPLE}, 'id', 'churned')",
    "monthly": "landmarks(ref('fleeting'), '1 month', '2023-01-31')",
    "earlier": f"rewind({STUDY}, '2023-12-31')",
    "labels": f"labels({STUDY}, 12)",
    "periods": f"person_periods({STUDY}, 12)",
    "spans": f"period_spans({STUDY}, 12)",
    "features": f"features_as_of({STUDY}, [{SOURCES}])",
    "coverage": f"feed_coverage({STUDY}, {PEOPLE}, 'joined', '7 days')",
    "curve": f"kaplan_meier({STUDY}, ['plan'])",
    "incidence": f"cumulative_incidence({STUDY})",
    "summary": f"survival_summary({STUDY}, 12)",
    "compared": f"compare_groups({STUDY}, 'plan', 12)",
    "cohorts": f"vintage({STUDY}, [3])",
    "weighted": f"weighted_kaplan_meier({STUDY}, ['plan'])",
    "sensitivity": f"dropout_sensitivity({STUDY})",
    "questions": f"intake({STUDY}, 12)",
    "findings": f"study_checks({STUDY}, 12)",
    "audit": "label_audit(ref('labels'), 'label', 'origin_at', '2024-12-31', 12, 'month')",
    "rates": "label_rates(ref('labels'), 'label', 'origin_at', '2024-12-31', 'month')",
    "live": f"monitor({STUDY}, ref('predictions'))",
    **{
        name: f"{name}({SCORED})"
        for name in ["evaluate", "calibration", "lift", "concordance", "compare_models", "integrated_brier"]
    },
}
#: These stay empty until Python writes to them.
STORES = {"kept_scores": f"stored_scores({STUDY})", "kept_predictions": f"stored_predictions({STUDY})"}
FILES = {f"models/{name}.sql": f"{{{{ atrisk.{call} }}}}" for name, call in (CALLS | STORES).items()} | {
    "seeds/customers.csv": CUSTOMERS,
    "models/fleeting.sql": f"{{{{ config(materialized='ephemeral') }}}} {{{{ atrisk.{CALLS['churn']} }}}}",
    "models/predictions.sql": "select spell_id, 'm' as model, 12 as horizon, risk,"
    " cast(origin_at as date) as scored_on from {{ ref('churn') }}",
}
