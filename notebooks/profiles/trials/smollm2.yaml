# Both tracks with real pretrained models, cut down until a laptop can run them: a trial of the code, not a good model.
# docs/results.md and docs/scan.md have the commands, and what they showed.
profile: smollm2

# 01 to 04
cluster_queries: 200
use_bank: false  # A language model would have to read all of it.
extra_questions: [datasets/bank/questions/p153.csv]
question_writer: {model: &small HuggingFaceTB/SmolLM2-135M-Instruct, sampling: {max_tokens: 64}}
generation_calls: 2
reference_questions: 1
question_judge: {model: *small, sampling: {max_tokens: 64}}
judge_limit: 4
rationale_teacher: {model: *small, sampling: {max_tokens: 48}}
rationale_limit: 4
reasoners:
  smol:
    model: &base HuggingFaceTB/SmolLM2-135M
    options: {batch_size: 128}
    sampling: {max_tokens: 24}
    training: {lora_rank: 16, learning_rate: 5.0e-4, batch_size: 8, micro_batch: 8}

# 05
retrievers:
  minilm: {model: ready, epochs: 1}
  smol:
    model: *base
    reading: {decoder: true, end_token: false, question_limit: 150}
    epochs: 2
    lora_rank: 16
    learning_rate: 1.0e-3
shortlist: {keep: 25, extra: 0, example_weight: 0}
ready_examples: false
inner_folds: 0

# 06 and 07. Few-shot examples would treble the tokens.
trees: null
teachers:
  teacher: &ranker
    {model: *base, questions: 160, negatives: 5, negatives_from: 25, max_demos: 0, batch_size: 2, learning_rate: 5.0e-4}
students:
  student: {<<: *ranker, questions: 320, seed: 1}
ranker_check_rows: 12
listwise:  # The 135M does not learn to tie a letter to its candidate.
  {model: HuggingFaceTB/SmolLM2-1.7B, questions: 320, negatives_from: 25, demos: 0, thoughts: 0, orders: 1, batch_size: 1,
   learning_rate: 2.0e-4}
listwise_use: {orders: 5}
listwise_check_rows: 3

# 08 and 09
quantization: {quantizer: autoawq, group_size: 64, blocks: 2, block_tokens: 256, shards: 1}
quantization_check_rows: 12
stages:
  - {ranker: student, top: 8}
  - {ranker: listwise, top: 5}

# Track scan
scan_problems: {train: 56, tuning: 0, test: 24}
scan_policies: {}
scan_generators:
  smol:
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    system: Solve the problem step by step. End with "The answer is" and the number.
    samples: 8
    max_tokens: 200
    options: {batch_size: 128}
scan_best_of: 4
scan_threshold: 0.6
scan_plain_problems: 0
prm_label_sets: [pro]
prm_training:
  {model: *small, lora_rank: 8, learning_rate: 5.0e-4, epochs: 2, batch_size: 4, evaluations: 2, validation_share: 0.15}
prm_critic: null
prm_generative: null
prm_engine: {}
