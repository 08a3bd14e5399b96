select * from {{ ref("retail") }} where not held_out
