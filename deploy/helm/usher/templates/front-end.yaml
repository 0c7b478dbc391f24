{{- $front := .Values.frontEnd }}
{{- $replicas := kindIs "invalid" $front.replicas | ternary (empty $front.blobStore | ternary 1 2) $front.replicas | int }}
{{- if and (gt $replicas 1) (not $front.blobStore) }}
{{- fail "several front ends need frontEnd.blobStore, since they share no volume" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
  annotations: {{ toJson $front.serviceAccountAnnotations }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
spec:
  type: {{ $front.serviceType }}
  selector: {{- include "usher.labels" . | nindent 4 }}
    app.kubernetes.io/component: front-end
  ports: [{ name: http, port: 8470 }]
{{- if not $front.blobStore }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
  # It has the builds and the rooms' worlds.
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ $front.volume.size }} } }
  {{- with $front.volume.storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  strategy: { type: {{ empty $front.blobStore | ternary "Recreate" "RollingUpdate" }} }
  selector:
    matchLabels: {{- include "usher.labels" . | nindent 6 }}
      app.kubernetes.io/component: front-end
  template:
    metadata:
      labels: {{- include "usher.labels" . | nindent 8 }}
        app.kubernetes.io/component: front-end
      annotations:
        checksum/redis: {{ printf "%s %s" .Release.Name .Values.redis | sha256sum | trunc 4 | quote }}
    spec:
      {{- include "usher.pod" . | nindent 6 }}
      serviceAccountName: {{ .Release.Name }}
      nodeSelector: {{ toJson $front.nodeSelector }}
      tolerations: {{ toJson $front.tolerations }}
      containers:
        - name: usher
          {{- include "usher.container" . | nindent 10 }}
          args:
            - serve
            - --listen=:8470
            - --data-dir=/data
            - --keys-file=/keys/keys.json
            {{- with $front.blobStore }}
            - {{ printf "--blob-store=%s" . | quote }}
            {{- end }}
            {{- range $front.args }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: USHER_REDIS
              valueFrom: { secretKeyRef: { name: {{ include "usher.secret" . }}, key: redis } }
            - name: USHER_ADMIN_KEY
              valueFrom: { secretKeyRef: { name: {{ include "usher.secret" . }}, key: admin-key } }
            {{- range $front.env }}
            - {{ toJson . }}
            {{- end }}
          envFrom: {{ toJson $front.envFrom }}
          ports: [{ name: http, containerPort: 8470 }]
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 1, failureThreshold: 120 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 5, periodSeconds: 2 }
          resources: {{ toJson $front.resources }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: temporary, mountPath: /tmp }
            - { name: keys, mountPath: /keys, readOnly: true }
      volumes:
        - name: data
          {{- if $front.blobStore }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: { claimName: {{ .Release.Name }} }
          {{- end }}
        - { name: temporary, emptyDir: {} }
        - name: keys
          secret: { secretName: {{ include "usher.secret" . }}, items: [{ key: keys.json, path: keys.json }] }
