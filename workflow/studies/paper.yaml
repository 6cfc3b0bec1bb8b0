# The whole paper. The model, loss and training settings are the defaults.
extractors: {name: paper, snippets: 100, max_agents: 5, agent_order: largest, box_padding: [0.2, 0.1]}
variants: all
seeds: [0, 1, 2]

datasets:
  activitynet: {extends: activitynet}
  youcook2: {extends: youcook2}
