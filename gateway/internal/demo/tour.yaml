# The steps of usher demo --tour. Each says something, runs kubectl, and wants
# some texts in its output.
- say: The platform team and two other teams have each registered validators.
  run: kubectl get validators -A
  want: ["platform", "games", "payments"]
- say: A good GameServer passes them all.
  run: kubectl apply -f lobby.yaml
  want: ["created"]
- say: This one breaks the rules of two tenants. One answer has every reason, and its owner.
  run: kubectl apply -f arena.yaml
  refused: true
  want: ["[games/agones]", "[platform/images]"]
- say: "The payments team's plugin is slow. Under failurePolicy: Ignore the request passes, with a warning."
  run: kubectl create configmap rates -n payments
  want: ["Warning", "payments/ledger", "created"]
- say: The team makes it fail closed. Nothing restarts.
  run: kubectl patch validator ledger -n payments-policy --type merge -p '{"spec":{"failurePolicy":"Fail"}}'
  want: ["patched"]
- say: Now the same delay refuses the request, and says whose validator failed.
  run: kubectl create configmap fees -n payments
  refused: true
  want: ["payments/ledger"]
- say: Other teams do not notice.
  run: kubectl create configmap maps -n games
  want: ["created"]
