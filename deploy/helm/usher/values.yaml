# usher's image with its tag, from where the cluster can pull it. Required.
image: ""
imagePullPolicy: IfNotPresent
# For the front ends and the agent. Those of game pods go in agent.podTemplate.
imagePullSecrets: []

# The URL of your Redis, such as redis://:password@redis.data:6379. Required, unless existingSecret has it.
redis: ""

# A Secret of your own with redis, admin-key, agent-key and keys.json. Without one, the chart makes the keys.
# Tools that render the chart outside the cluster, such as Argo CD, need it: they would make new keys each time.
existingSecret: ""

frontEnd:
  # s3://BUCKET/PREFIX. Without it, builds and worlds lie on one volume, and there can be only one front end.
  blobStore: ""
  # The default is 2 with a blobStore, and otherwise 1.
  replicas: null
  volume:
    size: 20Gi
    storageClass: null
  serviceType: ClusterIP
  # More flags of usher serve, and its variables, such as AWS_REGION.
  args: []
  env: []
  envFrom: []
  serviceAccountAnnotations: {}
  resources:
    requests: { cpu: 250m, memory: 128Mi }
  nodeSelector: {}
  tolerations: []

agent:
  region: local
  # The game pods' namespace, which the chart makes and removes. The default is RELEASE-games.
  namespace: ""
  # Open these on the nodes, for TCP and UDP.
  ports: 7000-7999
  waitForNode: 10m
  # A Pod that each game pod starts from.
  podTemplate: {}
  resources:
    requests: { cpu: 100m, memory: 128Mi }
  nodeSelector: {}
  tolerations: []

# Game pods reach usher, DNS and public addresses, and nothing else.
networkPolicy:
  enabled: true
  # Add the range of your Redis and of your pods, if it is none of these.
  private: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, 169.254.0.0/16]
  privateV6: ["fc00::/7", "fe80::/10"]
  # More egress rules, such as one for your own backend.
  allow: []
