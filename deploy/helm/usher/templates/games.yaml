{{- $games := include "usher.games" . }}
{{- if eq $games .Release.Namespace }}
{{- fail "agent.namespace must not be the release's, where the agent could read the admin key" }}
{{- end }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $games }}
  labels: {{- include "usher.labels" . | nindent 4 }}
    # Host ports need it.
    pod-security.kubernetes.io/enforce: privileged
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: games
  namespace: {{ $games }}
  labels: {{- include "usher.labels" $ | nindent 4 }}
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: {{ $.Release.Namespace | quote }} } }
          podSelector:
            matchLabels: {{- include "usher.labels" $ | nindent 14 }}
      ports: [{ port: 8470 }, { port: 8472 }]
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: {{ toJson .private }} }
        - ipBlock: { cidr: "::/0", except: {{ toJson .privateV6 }} }
    {{- range .allow }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
