"""What git's rules cannot say as data: refspecs, paths against branches, configuration and messages."""

from interlock.policy.checks.git import discards, hooks, messages, pushes, refs, verbs

CHECKS = discards.CHECKS | hooks.CHECKS | messages.CHECKS | pushes.CHECKS | refs.CHECKS | verbs.CHECKS
