# An agent with Interlock as a native sidecar (Kubernetes 1.29 or later).
# A StatefulSet gives each pod a volume that outlives it, and with it the approvals and the log.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agent
spec:
  serviceName: agent
  selector:
    matchLabels: { app.kubernetes.io/name: agent }
  template:
    metadata:
      labels: { app.kubernetes.io/name: agent }
    spec:
      # With the API's token or a view of the sidecar's processes, the agent might read the reviewer's token.
      automountServiceAccountToken: false
      shareProcessNamespace: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: interlock
          image: interlock
          restartPolicy: Always
          env:
            - { name: INTERLOCK_LISTEN, value: "127.0.0.1:7411" }
            - { name: INTERLOCK_HTTP, value: "127.0.0.1:7412" }
            - { name: INTERLOCK_METRICS, value: "0.0.0.0:7413" }
            - { name: INTERLOCK_POLICY, value: /etc/interlock/interlock.toml }
            # Both containers mount this folder at one path, so the sidecar can see and save what is at stake.
            - { name: INTERLOCK_WORKSPACE, value: /workspace }
            - name: INTERLOCK_AGENT_TOKEN
              valueFrom:
                secretKeyRef: { name: interlock-agent, key: token }
            - name: INTERLOCK_REVIEWER_TOKEN
              valueFrom:
                secretKeyRef: { name: interlock-server, key: reviewer-token }
          ports:
            - { name: metrics, containerPort: 7413 }
          # The kubelet's own probes dial the pod's address, and so would miss a loopback listener.
          startupProbe:
            exec: { command: [interlock, health] }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec: { command: [interlock, health] }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 50m, memory: 160Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsUser: 10001
            runAsGroup: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/interlock }
            - { name: policy, mountPath: /etc/interlock, readOnly: true }
            - { name: workspace, mountPath: /workspace }
      containers:
        # Put your agent's image and command here. It is given the agent's token and nothing else.
        - name: agent
          image: interlock
          command: [sleep, infinity]
          env:
            - { name: INTERLOCK_ADDRESS, value: "127.0.0.1:7411" }
            - { name: INTERLOCK_HTTP, value: "127.0.0.1:7412" }
            - name: INTERLOCK_AGENT_TOKEN
              valueFrom:
                secretKeyRef: { name: interlock-agent, key: token }
          securityContext:
            # As the sidecar's user, so that it can read the agent's files and put them back.
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: workspace, mountPath: /workspace }
      volumes:
        - name: workspace
          emptyDir: {}
        - name: policy
          configMap: { name: interlock-policy }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        # SQLite needs a block volume, not a network file system.
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
