# What every client must do against a real server. tests/clients/test_scenarios.py plays each
# scenario through each client, in a session of its own.
#
#   call: RPC       make a call with `request` and compare its result with `expect`
#   start: RPC      make a call with `request`, and go on once it is pending
#   answer: CHOICE  answer the latest prompt as the reviewer, with an optional `comment`
#   finish: ...     compare the started call's result
#   server: kill -9 | stop | start
#
# Requests and results are protobuf JSON. A result may have more fields than are expected, and
# null stands for a field that is unset, empty or false.

ordinary work and errors:
  - call: ClassifyCommand
    request: {command: "echo é && git push --force"}
    expect: {verdict: VERDICT_NEEDS_APPROVAL, findings: [{gate: git.force-push}]}
  - call: ClassifyCommands
    request: {requests: [{command: ls}, {command: git reset --hard}]}
    expect: {responses: [{verdict: VERDICT_ALLOW}, {intent: GIT_INTENT_DESTRUCTIVE_RESET}]}
  - call: AuthorizeCommand
    request: {sessionId: $session, command: git status}
    expect: {allowed: true, promptId: null}
  - call: AuthorizeCommand
    request: {sessionId: $session, command: "ls \0"}
    expect: {error: {code: INVALID_ARGUMENT, reason: INVALID_FIELD}}
  - call: ResolveResumeMode
    request: {sender: {replyable: true, origin: ORIGIN_PI_SESSION}, mode: RESUME_MODE_ASYNC, cwd: /elsewhere}
    expect: {rejection: REJECTION_CWD_IS_SYNC_ONLY}
  - call: ResolveInteraction
    request: {bindHost: 127.0.0.1, platform: darwin}
    expect: {interaction: INTERACTION_NATIVE}
  - call: BuildRunArgs
    request:
      spec: {tier: RUN_TIER_WORKER, issue: login, stage: build, instruction: go, worktree: /project}
      overrides: {worker: {provider: p, model: m, thinking: THINKING_LOW}}
    expect: {model: "p/m:low", cwd: /project}

an approval is used once:
  - start: AuthorizeCommand
    request: &push {sessionId: $session, command: git push --force, cwd: /project, waitForReviewer: true}
  - answer: approve
  - finish: {allowed: true, state: PROMPT_STATE_APPROVED}
  - start: AuthorizeCommand
    request: *push
  - answer: decline
    comment: use a new branch
  - finish: {allowed: null, state: PROMPT_STATE_DECLINED, comment: use a new branch}

the project, the home folder and the dialect reach the verdict:
  - call: ClassifyCommand
    request: {command: rm -rf ../build, cwd: /project/web}
    expect: {verdict: VERDICT_NEEDS_APPROVAL}
  - call: ClassifyCommand
    request: {command: rm -rf ../build, cwd: /project/web, project: /project}
    expect: {verdict: VERDICT_ALLOW}
  - call: ClassifyCommand
    request: {command: rm -rf ~/app/build, cwd: /data/me/app, home: /data/me}
    expect: {verdict: VERDICT_ALLOW}
  - call: ClassifyCommand
    request: {command: 'Remove-Item -Recurse -Force C:\', dialect: DIALECT_POWERSHELL, agent: test, description: tidy}
    expect: {verdict: VERDICT_NEEDS_APPROVAL}

a tool call is guarded like a command:
  - call: ClassifyTool
    request: {tool: Read, input: {file_path: /project/README.md}}
    expect: {verdict: VERDICT_ALLOW}
  - call: AuthorizeTool
    request: {sessionId: $session, tool: Write, input: {file_path: /project/interlock.toml, content: ""}, cwd: /project}
    expect: {allowed: null, verdict: VERDICT_DENY}
  - start: AuthorizeTool
    request: &drop
      sessionId: $session
      tool: mcp__db__execute
      input: {sql: DROP TABLE users, options: {retries: 2, tags: [a, null, true]}}
      waitForReviewer: true
  - answer: approve
  - finish: {allowed: true}
  - start: RequestApproval
    request: {<<: *drop, gate: tool.destructive, why: the table is unused}
  - answer: approve
  - finish: {usable: true}
  - call: AuthorizeTool
    request: *drop
    expect: {allowed: true}
  - start: AuthorizeTool
    request: *drop
  - answer: decline
  - finish: {allowed: null, state: PROMPT_STATE_DECLINED}

an approval is asked for ahead of time:
  - start: RequestApproval
    request: {<<: *push, gate: git.force-push, why: the branch was rebased}
  - answer: approve
  - finish: {state: PROMPT_STATE_APPROVED}
  - call: AuthorizeCommand
    request: *push
    expect: {allowed: true}
  - call: AuthorizeCommand
    request: {<<: *push, timeout: 1s}
    expect: {allowed: null, state: PROMPT_STATE_TIMED_OUT}
  - call: CancelPrompt
    request: {promptId: $prompt}
    expect: {state: PROMPT_STATE_TIMED_OUT}

a timeout is not the option called timeout:
  - start: AwaitUserAck
    request: &ack
      sessionId: $session
      prompt: Did the reset work?
      options: [{id: done, label: "Yes", kind: OPTION_KIND_PRIMARY}, {id: timeout, label: The link expired}]
  - answer: timeout
  - finish: {choice: timeout, timedOut: null}
  - call: AwaitUserAck
    request: {<<: *ack, timeout: 0.1s}
    expect: {choice: null, timedOut: true}

departures and sessions:
  - call: RecordDeparture
    request: &departure
      sessionId: $session
      gate: tests.weaken
      chosen: skip the flaky test
      why: its service is down
      costIfWrong: a fault is missed
      scope: SCOPE_ONCE
    expect: {departure: {gate: tests.weaken, approver: APPROVER_AGENT}}
  - call: UpdateSession
    request: {sessionId: $session, phase: PHASE_IMPLEMENTING, activeSlice: login}
    expect: {session: {activeSlice: login, openDepartures: [{chosen: skip the flaky test}]}}
  - call: UseDeparture
    request: &use {sessionId: $session, gate: tests.weaken}
    expect: {departure: {scope: SCOPE_ONCE}}
  - call: UseDeparture
    request: *use
    expect: {departure: null}
  - call: UpdateSession
    request: {sessionId: $session, activeSlice: ""}
    expect: {session: {activeSlice: null}}
  - call: GetSession
    request: {sessionId: $session}
    expect: {session: {phase: PHASE_IMPLEMENTING, openDepartures: null}}
  - call: RecordDeparture
    request: {<<: *departure, gate: git.force-push}
    expect: {error: {code: INVALID_ARGUMENT, reason: WRONG_TIER}}

a wait outlives the server:
  - start: AwaitUserAck
    request: *ack
  - server: kill -9
  - server: start
  - answer: done
  - finish: {choice: done}
  - start: AuthorizeCommand
    request: *push
  - server: kill -9
  - server: start
  - answer: approve
  - finish: {allowed: true, promptId: $prompt}
  - start: AuthorizeCommand
    request: *push
  - server: stop
  - server: start
  - answer: decline
  - finish: {allowed: null, state: PROMPT_STATE_DECLINED, promptId: $prompt}
