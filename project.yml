title: spacy_genparse
description: >-
  Trains, scores and packages the parsers. Variables are overridden after a dot:
  `spacy project run train . --vars.data DIR`.

vars:
  # A folder that holds the English corpora. If it is empty, they are downloaded.
  data: ""
  gpu: -1
  package_name: genparse
  package_version: 0.1.0
  # For genparser.
  lang: en
  train: assets/train
  dev: assets/dev
  test: assets/test
  steps: 14000
  # For mrs_parser. The config may also be mrs_stack or mrs_eds.
  mrs_config: mrs_parser
  mrs_train: assets/mrs/train.jsonl
  mrs_dev: assets/mrs/dev.jsonl
  mrs_test: assets/mrs/test.jsonl
  semi: assets/mrs/semi/erg.smi
  mrs_steps: 11000
  # A spaCy pipeline whose vectors the words start from, such as the one that `vectors` makes.
  word_vectors: ""
  # For `vectors`: a folder, or a name on the Hugging Face Hub.
  bert: google-bert/bert-base-uncased

directories: [assets, training, metrics, packages]

workflows:
  train: [data, data-mrs, train-genparser, train-mrs]
  genparser: [data, train-genparser, evaluate-genparser]
  mrs: [data-mrs, train-mrs, evaluate-mrs]
  evaluate: [evaluate-genparser, evaluate-mrs]
  all: [data, data-mrs, train-genparser, train-mrs, evaluate-genparser, evaluate-mrs, package]
  # This makes spacy_genparse/weights/.
  weights: [data, data-mrs, vectors, train-genparser, train-packaged-mrs, export-weights]

# No command lists its outputs: one that did would be skipped when only a variable has changed.
commands:
  - name: data
    help: Download the English treebanks, or take them from the folder `data`
    script:
      - "python scripts/prepare_data.py ud assets --local '${vars.data}'"

  - name: data-mrs
    help: Download Redwoods and the SEM-I, or take them from the folder `data`
    script:
      - "python scripts/prepare_data.py mrs assets --local '${vars.data}'"

  - name: vectors
    help: Save the word vectors of `bert` in assets/vectors
    script:
      - "python scripts/prepare_vectors.py '${vars.bert}' assets/vectors"

  - name: train-genparser
    help: Train genparser on `train`, choosing the best checkpoint on `dev`
    script:
      - >-
        python scripts/run_spacy.py train configs/genparser.cfg --output training/genparser
        --paths.train '${vars.train}' --paths.dev '${vars.dev}' --nlp.lang ${vars.lang}
        --training.optimizer.learn_rate.total_steps ${vars.steps} --gpu-id ${vars.gpu}

  - name: train-mrs
    help: Train mrs_parser on `mrs_train`, choosing the best checkpoint on `mrs_dev`
    script:
      - >-
        python scripts/run_spacy.py train configs/${vars.mrs_config}.cfg
        --output training/${vars.mrs_config} --paths.train '${vars.mrs_train}'
        --paths.dev '${vars.mrs_dev}' --paths.semi '${vars.semi}'
        --paths.word_vectors '${vars.word_vectors}'
        --training.optimizer.learn_rate.total_steps ${vars.mrs_steps} --gpu-id ${vars.gpu}

  - name: train-packaged-mrs
    help: Train configs/mrs_parser.cfg from assets/vectors, as the packaged weights are
    script:
      - >-
        python scripts/run_spacy.py train configs/mrs_parser.cfg --output training/mrs_parser
        --paths.train '${vars.mrs_train}' --paths.dev '${vars.mrs_dev}'
        --paths.semi '${vars.semi}' --paths.word_vectors assets/vectors
        --training.optimizer.learn_rate.total_steps ${vars.mrs_steps} --gpu-id ${vars.gpu}

  - name: evaluate-genparser
    help: Score the trained genparser on `test`
    script:
      - >-
        python -m spacy_genparse evaluate '${vars.test}' --model training/genparser/model-best
        --output metrics/genparser.json
      - >-
        python -c "print(open('metrics/genparser.json').read())"

  - name: evaluate-mrs
    help: Score the trained mrs_parser on `mrs_test`
    script:
      - >-
        python -m spacy_genparse evaluate '${vars.mrs_test}'
        --model training/${vars.mrs_config}/model-best --output metrics/${vars.mrs_config}.json
      - >-
        python -c "print(open('metrics/${vars.mrs_config}.json').read())"

  - name: package
    help: Join whichever components were trained, and make them an installable wheel
    script:
      - python scripts/join_pipelines.py training genparser ${vars.mrs_config}
      - >-
        python -m spacy package training/joined packages --build wheel --force
        --name ${vars.package_name} --version ${vars.package_version}

  - name: export-weights
    help: Replace the packaged weights with whichever were trained
    script:
      - python scripts/join_pipelines.py training genparser mrs_parser
      - python scripts/export_weights.py training/joined spacy_genparse/weights
