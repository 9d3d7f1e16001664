"""The calls of `PolicyService` that help an agent's host: resume mode, run args and interaction."""

from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.hosts import interaction, resume, run_args
from interlock.model import fields
from interlock.policy import settings
from interlock.rpc.scalars import EnumMap
from interlock_client.v1 import hosts_pb2 as pb

_ORIGINS = EnumMap(resume.Origin, pb.Origin)
_MODES = EnumMap(resume.ResumeMode, pb.ResumeMode)
_REJECTIONS = EnumMap(resume.Rejection, pb.Rejection)
_RUN_TIERS = EnumMap(run_args.RunTier, pb.RunTier)
_THINKING = EnumMap(settings.Thinking, pb.Thinking)
_INTERACTIONS = EnumMap(interaction.Interaction, pb.Interaction)
_FACTS = EnumMap(interaction.DecidingFact, pb.DecidingFact)


class HostHandlers:
    def __init__(self, service: Interlock) -> None:
        self._service = service

    async def resolve_resume_mode(
        self, _: Principal, request: pb.ResolveResumeModeRequest
    ) -> pb.ResolveResumeModeResponse:
        resolution = resume.resolve_resume_mode(
            request.sender.replyable,
            _ORIGINS.member("sender.origin", request.sender.origin),
            _MODES.member("mode", request.mode),
            fields.optional("cwd", request.cwd, fields.MAX_PATH),
        )
        return pb.ResolveResumeModeResponse(
            mode=_MODES.number[resolution.mode],
            rejection=_REJECTIONS.number[resolution.rejection],
            reject_reason=resolution.reason,
        )

    async def build_run_args(self, _: Principal, request: pb.BuildRunArgsRequest) -> pb.BuildRunArgsResponse:
        spec = run_args.RunSpec(
            tier=_RUN_TIERS.member("spec.tier", request.spec.tier),
            issue=request.spec.issue,
            stage=request.spec.stage,
            instruction=request.spec.instruction,
            worktree=request.spec.worktree,
            skills=request.spec.skills,
            inputs=request.spec.inputs,
            run_id=request.spec.run_id,
        )
        overrides = {tier: _model(model) for tier, model in request.overrides.items()}
        args = await self._service.build_run_args(spec, overrides)
        return pb.BuildRunArgsResponse(
            argv=args.argv, session_id=args.session_id, model=args.model, cwd=args.cwd
        )

    async def resolve_interaction(
        self, _: Principal, request: pb.ResolveInteractionRequest
    ) -> pb.ResolveInteractionResponse:
        names = ("bind_host", "platform", "ssh_connection", "ssh_tty", "display", "wayland_display")
        texts = {name: fields.optional(name, getattr(request, name), fields.MAX_PATH) for name in names}
        fact = interaction.resolve_interaction(
            interaction.HostFacts(**texts, has_dialog_program=request.has_dialog_program)
        )
        return pb.ResolveInteractionResponse(
            interaction=_INTERACTIONS.number[fact.interaction], deciding_fact=_FACTS.number[fact], reason=fact
        )


def _model(spec: pb.ModelSpec) -> settings.Model:
    thinking = _THINKING.member("overrides.thinking", spec.thinking)
    if thinking is None:
        raise fields.invalid("an override replaces the whole model; give it a thinking level too")
    return settings.Model(spec.provider, spec.model, thinking)
