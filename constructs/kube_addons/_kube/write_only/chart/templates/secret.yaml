apiVersion: v1
kind: Secret
metadata:
  name: {{ .Values.name | quote }}
  annotations:
    # The resource that made the Secret also decides when it goes.
    helm.sh/resource-policy: keep
data: {{ required "Terraform did not send the write-only values. Raise their revision." .Values.data | b64dec }}
