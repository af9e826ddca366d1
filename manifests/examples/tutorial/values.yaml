# Values for the chart: one policy, on trial.
config:
  mode: warn
  policies:
    - id: site/team
      requireLabels: [team]
      hint: label it with your team's name
