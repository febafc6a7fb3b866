# @package _global_
defaults:
  - craft_quickstart
  - /size/tiny
