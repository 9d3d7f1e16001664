"""Every check that a rule can name."""

from interlock.policy.checks import git, hosts, places, processes, sql, subcommands

CHECKS = git.CHECKS | hosts.CHECKS | places.CHECKS | processes.CHECKS | sql.CHECKS | subcommands.CHECKS
