# An init container brings snug, and a ConfigMap the profile. The nodes need
# nothing, and the image stays as it is.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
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
      command: [/snug/snug, run, -p, /etc/snug/web.json, --]
      args: [httpd, -f, -p, "8080"]
      securityContext: *locked
      # The kubelet makes this request, so it starts no process in the container.
      readinessProbe:
        httpGet: {path: /, port: 8080}
      volumeMounts:
        # Otherwise the tool could replace snug before the next restart.
        - {name: snug, mountPath: /snug, readOnly: true}
        - {name: profiles, mountPath: /etc/snug, readOnly: true}
  volumes:
    - name: snug
      emptyDir: {}
    - name: profiles
      configMap: {name: web-profiles}
