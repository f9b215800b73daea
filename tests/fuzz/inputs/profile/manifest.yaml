apiVersion: v1
kind: Namespace
metadata: {name: tools}
---
apiVersion: security-profiles-operator.x-k8s.io/v1
kind: SeccompProfile
metadata:
  name: "tool"
  annotations:
    why: |
      Two
      lines.
spec:
  defaultAction: SCMP_ACT_ERRNO
  architectures: [SCMP_ARCH_X86_64, SCMP_ARCH_AARCH64]
  state: Enabled
  syscalls:
    - action: &allow SCMP_ACT_ALLOW
      names: [read, write]
    - action: *allow
      names:
        - socket
      args: &local
        - {index: 0, op: SCMP_CMP_MASKED_EQ, value: 0xffffffff, valueTwo: 1}
    - {action: SCMP_ACT_ERRNO, errnoRet: 38, names: [socketpair], args: *local}
