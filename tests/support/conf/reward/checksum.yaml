# @package reward.scorers.checksum
_target_: tests.support.plugins.Checksum
