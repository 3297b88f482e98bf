repo:
  namespace: cairn
  api: v2.2
