# Worlds are saved through the agent and a front end, so the game servers must stop before those go.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-drain
  labels: {{- include "usher.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    spec:
      {{- include "usher.pod" . | nindent 6 }}
      restartPolicy: Never
      serviceAccountName: {{ .Release.Name }}-agent
      nodeSelector: {{ toJson .Values.agent.nodeSelector }}
      tolerations: {{ toJson .Values.agent.tolerations }}
      containers:
        - name: usher
          {{- include "usher.container" . | nindent 10 }}
          args:
            - agent
            - drain
            - --closes-in=1s
            - --wait
            {{- include "usher.agentArgs" . | nindent 12 }}
          env: {{- include "usher.agentEnv" . | nindent 12 }}
