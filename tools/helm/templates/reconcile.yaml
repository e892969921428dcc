{{- if .Values.restored }}
{{- $own := dict "root" . "name" "reconcile" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tidegate.metadata" $own | nindent 2 }}
  annotations:
    # Not at an upgrade, where services run and their commands are live.
    helm.sh/hook: pre-install
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      {{- include "tidegate.pod" $own | nindent 6 }}
          resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 512Mi } }
{{- end }}
