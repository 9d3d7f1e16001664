apiVersion: v1
kind: Service
metadata:
  name: interlock
spec:
  selector: { app.kubernetes.io/name: interlock }
  ports:
    - { name: grpc, port: 7411, targetPort: grpc }
    - { name: http, port: 7412, targetPort: http }
---
# Pods labelled `interlock/client: "true"` may call the service: agents, and your ingress if it serves the inbox.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: interlock
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: interlock }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: { interlock/client: "true" }
      ports: [{ port: grpc }, { port: http }]
    - ports: [{ port: metrics }]
