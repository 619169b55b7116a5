- id: hookctl-doctor
  name: hookctl doctor
  description: Check the committed Claude Code hooks
  entry: hookctl doctor --committed
  language: rust
  files: ^\.claude/
  pass_filenames: false
