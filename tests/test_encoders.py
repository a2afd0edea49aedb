import pytest
import torch
from pytest import approx

from spacy_genparse.nn.encoders import BidirectionalEncoder, LSTMLayer
from spacy_genparse.nn.packed_lstm import WordTypes


@pytest.mark.parametrize("shared", [0, 3, 5])
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("has_gradients", [False, True])
@pytest.mark.parametrize("lengths", [[1], [2, 7, 1, 7, 4], [90, 120, 30]], ids=str)
def test_a_padded_batch_is_read_as_each_sentence_alone(lengths, has_gradients, backwards, shared):
    torch.manual_seed(0)
    layer = LSTMLayer(5, 6).eval()
    types = torch.randint(9, (len(lengths), max(lengths))).numpy()
    inputs = 3 * torch.randn(9, 5)[types]
    inputs[..., shared:].normal_()
    with torch.set_grad_enabled(has_gradients):
        states = layer.read(
            inputs,
            torch.tensor(lengths),
            backwards=backwards,
            types=WordTypes(types, shared) if shared else None,
        )
    flipped = [0] if backwards else []
    for row, found, length in zip(inputs, states, lengths, strict=True):
        expected = layer.lstm(row[:length].flip(flipped))[0].flip(flipped)
        assert found[:length].detach().numpy() == approx(expected.detach().numpy(), abs=1e-5)


@pytest.mark.parametrize("has_gradients", [False, True])
def test_attention_changes_the_states_and_ignores_padding(has_gradients):
    torch.manual_seed(0)
    encoder = BidirectionalEncoder(5, 6, depth=2, heads=2).eval()
    inputs, lengths = torch.randn(2, 7, 5), torch.tensor([3, 7])
    with torch.set_grad_enabled(has_gradients):
        without = encoder(inputs, lengths)[0, :3]
        torch.nn.init.normal_(encoder.attention.output.weight)
        padded, alone = encoder(inputs, lengths)[0, :3], encoder(inputs[:1, :3], lengths[:1])[0]
    torch.testing.assert_close(padded, alone)
    assert not torch.allclose(padded, without, atol=0.01)
