{{- $name := printf "%s-agent" .Release.Name }}
{{- $agent := .Values.agent }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
data:
  pod.yaml: {{ toJson $agent.podTemplate | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
spec:
  selector: {{- include "usher.labels" . | nindent 4 }}
    app.kubernetes.io/component: agent
  ports: [{ name: sidecars, port: 8472 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
spec:
  replicas: 1
  # The new copy stands by until the old one has gone, so it can have no readiness probe.
  strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
  selector:
    matchLabels: {{- include "usher.labels" . | nindent 6 }}
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels: {{- include "usher.labels" . | nindent 8 }}
        app.kubernetes.io/component: agent
      annotations:
        checksum/pod-template: {{ toJson $agent.podTemplate | sha256sum }}
    spec:
      {{- include "usher.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      nodeSelector: {{ toJson $agent.nodeSelector }}
      tolerations:
        # Kubernetes's own five minutes on a lost node are as long as usher waits before it gives every pod up.
        - { key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10 }
        - { key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10 }
        {{- range $agent.tolerations }}
        - {{ toJson . }}
        {{- end }}
      containers:
        - name: usher
          {{- include "usher.container" . | nindent 10 }}
          args:
            - agent
            - --runtime=kubernetes
            {{- include "usher.agentArgs" . | nindent 12 }}
            - --sidecar-url=http://{{ $name }}.{{ .Release.Namespace }}.svc:8472
            - --sidecar-image={{ .Values.image }}
            - --ports={{ $agent.ports }}
            - --wait-for-node={{ $agent.waitForNode }}
            - --pod-template=/template/pod.yaml
            - --image-pull-policy={{ .Values.imagePullPolicy }}
          env: {{- include "usher.agentEnv" . | nindent 12 }}
          ports: [{ name: sidecars, containerPort: 8472 }]
          livenessProbe: { httpGet: { path: /healthz, port: sidecars }, initialDelaySeconds: 60, timeoutSeconds: 5, failureThreshold: 6 }
          resources: {{ toJson $agent.resources }}
          volumeMounts:
            - { name: temporary, mountPath: /tmp }
            - { name: template, mountPath: /template, readOnly: true }
      volumes:
        - { name: temporary, emptyDir: {} }
        - { name: template, configMap: { name: {{ $name }} } }
