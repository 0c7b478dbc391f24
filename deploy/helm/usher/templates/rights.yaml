{{- $name := printf "%s-agent" .Release.Name }}
{{- $games := include "usher.games" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "usher.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $games }}
  labels: {{- include "usher.labels" . | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [pods], verbs: [create, get, list, watch, patch, delete] }
  - { apiGroups: [""], resources: [pods/log], verbs: [get] }
  - { apiGroups: [""], resources: [secrets], verbs: [create, get] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update, patch] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ $games }}
  labels: {{- include "usher.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }} }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $games }}-nodes
  labels: {{- include "usher.labels" . | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $games }}-nodes
  labels: {{- include "usher.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $games }}-nodes }
subjects: [{ kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }} }]
