{{ atrisk.kaplan_meier(ref("simulation"), times=range(37) | list) }}
