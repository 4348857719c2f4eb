name: pairwise
template: |
  Instruction: {{ prompt }}
  Response A: {{ answer_a }}
  Response B: {{ answer_b }}
  {{ transcript }}
  Which response is better? End with [[A]], [[B]], or [[C]] for a tie.
score:
  pattern: '\[\[([ABC])\]\]'
  choices: {A: 1, B: 0, C: 0.5}
