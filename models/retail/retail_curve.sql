{{ atrisk.kaplan_meier(ref("retail"), group_by=["market"], times=range(0, 331, 30) | list) }}
