repo:
  namespace: ampt
