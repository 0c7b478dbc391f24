{{- define "usher.games" -}}
{{ .Values.agent.namespace | default (printf "%s-games" .Release.Name) }}
{{- end }}

{{- define "usher.secret" -}}
{{ .Values.existingSecret | default .Release.Name }}
{{- end }}

{{- define "usher.labels" -}}
app.kubernetes.io/name: usher
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "usher.pod" -}}
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "usher.container" -}}
image: {{ required "set image to usher's image, with its tag" .Values.image | quote }}
imagePullPolicy: {{ .Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "usher.agentArgs" -}}
- --url=http://{{ .Release.Name }}.{{ .Release.Namespace }}.svc:8470
- --namespace={{ include "usher.games" . }}
- {{ printf "--region=%v" .Values.agent.region | quote }}
{{- end }}

{{- define "usher.agentEnv" -}}
- name: USHER_KEY
  valueFrom: { secretKeyRef: { name: {{ include "usher.secret" . }}, key: agent-key } }
{{- end }}
