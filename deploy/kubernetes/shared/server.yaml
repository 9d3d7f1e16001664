# Replicas that many agents share. All state is in your Postgres, so any pod may be replaced at any time.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: interlock
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: interlock }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: interlock }
    spec:
      automountServiceAccountToken: false
      # The Service's name would otherwise add variables that start with INTERLOCK_.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: interlock }
      containers:
        - name: interlock
          image: interlock
          env:
            - { name: INTERLOCK_METRICS, value: "0.0.0.0:7413" }
            - { name: INTERLOCK_POLICY, value: /etc/interlock/interlock.toml }
            - name: INTERLOCK_AGENT_TOKEN
              valueFrom:
                secretKeyRef: { name: interlock-agent, key: token }
            # People sign in through your identity provider, so the log names who approved.
            - { name: INTERLOCK_PUBLIC_URL, value: "https://interlock.example.com/" }
            - { name: INTERLOCK_OIDC_ISSUER, value: "https://login.example.com" }
            - { name: INTERLOCK_OIDC_CLIENT_ID, value: interlock }
            - { name: INTERLOCK_OIDC_REVIEWERS, value: engineering }
            - { name: INTERLOCK_OIDC_AUDITORS, value: security }
            - name: INTERLOCK_OIDC_CLIENT_SECRET
              valueFrom:
                secretKeyRef: { name: interlock-server, key: oidc-client-secret }
            - name: INTERLOCK_DATABASE
              valueFrom:
                secretKeyRef: { name: interlock-server, key: database }
          ports:
            - { name: grpc, containerPort: 7411 }
            - { name: http, containerPort: 7412 }
            - { name: metrics, containerPort: 7413 }
          # The metrics port is plain HTTP even when the others use TLS.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          lifecycle:
            # Keep serving while the Service stops sending new connections here.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            runAsUser: 10001
            runAsGroup: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: policy, mountPath: /etc/interlock, readOnly: true }
      volumes:
        - name: policy
          configMap: { name: interlock-policy }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: interlock
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: interlock }
