select * from {{ ref("simulation") }} where not held_out
