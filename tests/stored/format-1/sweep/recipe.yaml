extends: quick
ppo: {clip: 0.3}
