{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data | default dict }}
{{- $admin := get $kept "admin-key" | b64dec | default (randAlphaNum 48) }}
{{- $agent := get $kept "agent-key" | b64dec | default (randAlphaNum 48) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
data:
  redis: {{ required "set redis to the URL of your Redis" .Values.redis | b64enc }}
  admin-key: {{ b64enc $admin }}
  agent-key: {{ b64enc $agent }}
  keys.json: {{ dict "version" 1 "keys" (list (dict "name" "cluster" "role" "agent" "sha256" (sha256sum $agent))) | toJson | b64enc }}
{{- end }}
