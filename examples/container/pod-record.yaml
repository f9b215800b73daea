# Records the pod of pod.yaml, with no more privilege. snug writes the trace when
# the tool ends, and the last container then prints it as its log.
apiVersion: v1
kind: Pod
metadata:
  name: web-record
spec:
  restartPolicy: Never
  securityContext:
    runAsNonRoot: true
    runAsUser: 65534
    runAsGroup: 65534
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    - name: snug
      image: example/snug
      command: [cp, /snug-static, /snug/snug]
      securityContext: &locked
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: snug, mountPath: /snug}
  containers:
    - name: web
      image: example/web
      command: [/snug/snug, trace, --access, -o, /traces/web.trace.json, --]
      args: [httpd, -f, -p, "8080"]
      securityContext: *locked
      readinessProbe:
        httpGet: {path: /, port: 8080}
      volumeMounts:
        - {name: snug, mountPath: /snug, readOnly: true}
        - {name: traces, mountPath: /traces}
    - name: trace
      image: example/snug
      # It outlasts the pod's SIGTERM. The file appears whole, or not at all.
      command:
        - sh
        - -c
        - trap "" TERM; until cat /traces/web.trace.json 2>/dev/null; do sleep 1; done
      securityContext: *locked
      volumeMounts:
        - {name: traces, mountPath: /traces, readOnly: true}
  volumes:
    - name: snug
      emptyDir: {}
    - name: traces
      emptyDir: {}
