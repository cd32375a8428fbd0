podAnnotations:
  # The stand-in kubelet keeps the pod from starting for this many seconds.
  stand-in/start-delay: '12'
