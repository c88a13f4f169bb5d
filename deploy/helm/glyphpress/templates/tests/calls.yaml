{{- $server := .Values.test.server | default (printf "%s.%s.svc:50051" (include "glyphpress.name" .) .Release.Namespace) }}
{{- if .Values.existingSecrets.tls }}
{{- $server = print "grpcs://" $server }}
{{- end }}
{{- /* Between them these need every part. The pod's id makes a request that the cache has not seen. */}}
{{- $commands := dict
  "font" (list "impression" "bold" "--chars" "$(POD_ID)" "-o" "/tmp/test.ttf")
  "layout" (list "layout" "--text" "$(POD_ID)" "--size" "600x800" "-o" "/tmp/test.json")
  "library" (list "library" "list") }}
{{- range $name, $command := $commands }}
---
apiVersion: v1
kind: Pod
metadata: {{- include "glyphpress.metadata" (list $ "test" (print "test-" $name)) | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec: {{- include "glyphpress.pod" (list $ (pick $.Values.gateway "nodeSelector" "tolerations")) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      {{- include "glyphpress.errand" $ | nindent 6 }}
      args: {{ concat $command (list "--server" $server) | toJson }}
      env:
        - name: POD_ID
          valueFrom:
            fieldRef: { fieldPath: metadata.uid }
        {{- include "glyphpress.secretEnv" (list $ "GLYPHPRESS_KEY" "keys" "helm-test.key") | nindent 8 }}
        {{- if $.Values.test.caSecret }}
        - { name: GLYPHPRESS_TLS_CA, value: /etc/glyphpress/ca/ca.crt }
        {{- end }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- if $.Values.test.caSecret }}
        - { name: ca, mountPath: /etc/glyphpress/ca, readOnly: true }
        {{- end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    {{- with $.Values.test.caSecret }}
    - name: ca
      secret:
        secretName: {{ quote . }}
        items: [{ key: ca.crt, path: ca.crt }]
    {{- end }}
{{- end }}
